"""Sorts what the user named into GC logs and further evidence, and reads both."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sim.errors import InputError
from sim.gclog.attachment import Attachment
from sim.gclog.reader import GcLog, read_opened, summarise_log, summarise_opened
from sim.gclog.sources import Opened, opened
from sim.gclog.text import opening_of
from sim.inputs.figures import with_evidence
from sim.inputs.histogram.liveness import Census, census_of
from sim.inputs.histogram.table import ClassHistogram
from sim.inputs.jfr.beside import as_log, beside_log
from sim.inputs.jfr.recording import Recording
from sim.inputs.kinds import KINDS
from sim.inputs.resident import doubt_of_memory
from sim.inputs.series.beside import lined_up
from sim.inputs.series.reading import Export
from sim.leaks.live_data import live_data_of
from sim.summary import Summary


def read_inputs(paths: Sequence[Path]) -> GcLog:
    """The log, with everything else as its `attachments`. JFR recordings stand in for a log that is missing."""
    with opened(paths) as files:
        return _joined(*_sorted(files))


def summarise_inputs(paths: Sequence[Path]) -> tuple[Summary, list[str]]:
    """The summary and the warnings. Of logs alone, it keeps no events."""
    with opened(paths) as files:
        logs, further = _sorted(files)
        if not further:
            return summarise_opened(logs)
        if not logs.sources and all(isinstance(each, ClassHistogram) for each in further):
            return with_evidence(Summary(), _checked(further, None, files.warnings)), files.warnings
        log = _joined(logs, further)
    summary = summarise_log(log)
    live_data = live_data_of(log.stretches if log.has_times else [], log.headers[-1].heap_max_bytes)
    return with_evidence(
        replace(summary, figures={**summary.figures, **live_data.figures}), log.attachments
    ), log.warnings


def read_classes(path: Path) -> tuple[ClassHistogram, list[str]]:
    """A class histogram by itself, and the warnings."""
    with opened([path]) as files:
        _, further = _sorted(files)
    if not (censuses := [each for each in _checked(further, None, files.warnings) if isinstance(each, Census)]):
        raise InputError(f"{files.name}: expected a class histogram, as 'jcmd PID GC.class_histogram' prints")
    return censuses[-1].histogram, files.warnings


def _sorted(files: Opened) -> tuple[Opened, list[Attachment]]:
    logs, further = [], list[Attachment]()
    for source in files.sources:
        opening = opening_of(source)
        if source.name.endswith(".jfr") and source.path.is_file() and not source.path.stat().st_size:
            raise InputError(
                f"{source.name}: is empty, as a JFR recording is until it ends; wait, or use 'jcmd PID JFR.dump'"
            )
        if kind := next((kind for kind in KINDS if kind.recognises(opening)), None):
            further.append(kind.read(source, files))
        else:
            logs.append(source)
    name = logs[0].name if logs and any(each.name == files.name for each in further) else files.name
    return files._replace(name=name, sources=logs), further


def _joined(logs: Opened, further: Sequence[Attachment]) -> GcLog:
    recordings = [each for each in further if isinstance(each, Recording)]
    if logs.sources:
        log = read_opened(logs)
        log, recordings = beside_log(log, recordings) if recordings else (log, [])
    elif recordings:
        log, recordings = as_log(recordings, logs.warnings)
    elif isinstance(further[0], Export):
        use = "or give its traffic to 'jvmsim run' with --set workload.demand=FILE"
        raise InputError(f"{further[0].name}: holds series, but no GC lines; give a GC log beside it, {use}")
    else:
        raise InputError(f"{further[0].name}: shows no collections; give a GC log or a JFR recording beside it")
    recordings = [_with_sound_memory(each, log.warnings) for each in recordings]
    others = _checked([each for each in further if not isinstance(each, Recording | Export)], log, log.warnings)
    others += lined_up([each for each in further if isinstance(each, Export)], log)
    return replace(log, attachments=(*recordings, *others))


def _with_sound_memory(recording: Recording, warnings: list[str]) -> Recording:
    if recording.rss_peak_bytes and (doubt := doubt_of_memory(recording.rss_peak_bytes, recording.log.stretches[0])):
        warnings.append(f"{recording.name}: its memory is left out, since {doubt}")
        return replace(recording, rss_peak_bytes=None)
    return recording


def _checked(further: Sequence[Attachment], log: GcLog | None, warnings: list[str]) -> list[Attachment]:
    """Each histogram becomes a census, or is left out."""
    checked = (census_of(each, log, warnings) if isinstance(each, ClassHistogram) else each for each in further)
    return [each for each in checked if each]
