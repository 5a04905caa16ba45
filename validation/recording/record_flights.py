"""Record both a GC log and a JFR recording of each row of a plan, as `record` does a log.

JFR has its default settings, but for the sampling of old objects, which keeps G1's young pauses from freeing humongous
ones. Events that jvmsim does not read, such as the environment's variables, are scrubbed out.
"""

import contextlib
import gzip
import tempfile
from pathlib import Path

from sim.inputs.jfr.notes import EVENT_TYPES
from validation.files import rows_of
from validation.recording import record
from validation.recording.jvms import output_of

RECORDING = "-XX:StartFlightRecording=filename=all.jfr,jdk.OldObjectSample#enabled=false"

add_arguments = record.add_arguments


def flight_file(log_file):
    return log_file.replace(".log.gz", ".jfr.gz")


def main(args):
    javas, out = dict(args.jdk), args.out.resolve()
    for row in rows_of(args.plan):
        kept = out / "logs" / flight_file(row["file"])
        if row["jdk"] not in javas or kept.exists():
            continue
        java = javas[row["jdk"]]
        with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):  # so no flag holds a path
            record.record(row, java, args.classpath, out, RECORDING)
            output_of(
                Path(java).with_name("jfr"), "scrub", "--include-events", ",".join(EVENT_TYPES), "all.jfr", "a.jfr"
            )
            kept.write_bytes(gzip.compress(Path("a.jfr").read_bytes(), mtime=0))
