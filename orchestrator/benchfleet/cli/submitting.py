"""Gets a request ready to be queued."""

import threading
from contextlib import suppress

from benchfleet.cli import columns
from benchfleet.cli.options import Format
from benchfleet.cli.output import print_rows
from benchfleet.cli.terminal import say
from benchfleet.lab.session import LabSession
from benchfleet.sources.reader import SourceReader
from benchfleet_contract.errors import BenchfleetError
from benchfleet_contract.settings import Settings
from benchfleet_contract.sweeps import Job, SweepRequest


def print_plan(lab: LabSession, request: SweepRequest, output_format: Format) -> None:
    lab.start_worker()
    print_rows(Job, lab.client.plan(request), columns.JOBS, output_format)


def prepare(lab: LabSession, request: SweepRequest) -> SourceReader:
    """Check the request and upload its files, which leaves only a moment's work to `Client.submit`."""
    reader = SourceReader(Settings().home, announce=say)

    def hash_local_files() -> None:
        with suppress(BenchfleetError):  # `upload` meets the same error and raises it
            for placed in request.cases:
                for artifact in placed.case.all_artifacts:
                    if "://" not in artifact.source:
                        reader.read(artifact)

    hashing = threading.Thread(target=hash_local_files, daemon=True)
    hashing.start()
    lab.start_worker()
    lab.client.plan(request)  # refuses a bad selector before anything large moves
    hashing.join()
    lab.client.upload(request, reader=reader)
    return reader
