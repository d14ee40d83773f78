"""Stand-in phones on real adb and adbd. `python -m tests.rig.setup` fetches their programs."""
