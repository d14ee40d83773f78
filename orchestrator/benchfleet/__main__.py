"""Where the command starts. It imports nothing until it can take a Ctrl-C."""


def main() -> None:
    try:
        from benchfleet.cli import main as cli

        cli.main()
    except KeyboardInterrupt:
        from benchfleet.cli.interrupts import EXIT_INTERRUPTED

        raise SystemExit(EXIT_INTERRUPTED) from None


if __name__ == "__main__":
    main()
