"""OpenTelemetry `execute_tool` spans: OTLP in its old and new layout, Jaeger's JSON, and the SDK's own.

Spans are written as they end, in no useful order, so a file's are gathered and then sorted by time.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from veritool.actions.calls import DEFAULT_AGENT
from veritool.actions.core import Outcome
from veritool.actions.functions import parsed
from veritool.actions.values import to_number
from veritool.errors import InputError
from veritool.logs.conversation import result_of
from veritool.logs.events import MAX_TIME_DIGITS, Event, Finish, Message, Start, read_arguments, read_time

_GROUPS = (
    *("resourceSpans", "resource_spans", "batches", "data"),
    *("scopeSpans", "scope_spans", "instrumentationLibrarySpans", "instrumentation_library_spans", "spans"),
)
# The query APIs of Tempo and Jaeger put OTLP under one more key.
_ENVELOPES = ("trace", "result")
_ARGUMENTS = (
    "gen_ai.tool.call.arguments",
    "gen_ai.tool.args",
    "gcp.vertex.agent.tool_call_args",
    "tool_arguments",
)
_RESULTS = ("gen_ai.tool.call.result", "gen_ai.output", "gcp.vertex.agent.tool_response", "tool_response")
_ERRORS = (2, "error", "status_code_error")
# Google's ADK adds a span of this name that sums up calls which have their own.
_SUMMARY = "(merged tools)"


class _Span(NamedTuple):
    line: int
    trace: str
    id: str
    parent: str
    name: str
    start: int
    end: int
    errored: bool
    attributes: dict[str, Any]


def _is_span(record: dict[str, Any]) -> bool:
    return (
        any(key in record for key in ("spanId", "span_id", "spanID"))
        or {"context", "attributes"} <= record.keys()
    )


def recognises(record: Any) -> bool:
    if not isinstance(record, dict) or _is_span(record):
        return isinstance(record, dict)
    if any(isinstance(record.get(key), dict) and "resourceSpans" in record[key] for key in _ENVELOPES):
        return True
    groups = [record[key] for key in _GROUPS if isinstance(record.get(key), list)]
    return bool(groups) and ("data" not in record or any(map(recognises, record["data"])))


def _walk(record: Any) -> Iterator[dict[str, Any]]:
    if not isinstance(record, dict):
        raise InputError("expected a span, or a group of spans")
    if _is_span(record):
        yield record
    else:
        for key in _ENVELOPES:
            yield from _walk(record[key]) if isinstance(record.get(key), dict) else ()
    for key in _GROUPS:
        for member in record[key] if isinstance(record.get(key), list) else ():
            yield from _walk(member)


def _plain(value: Any) -> Any:
    """OTLP wraps each value in an object that names its type."""
    if not isinstance(value, dict):
        return value
    inner: Any
    kind, inner = next(iter(value.items()), ("", None))
    if kind.startswith("array"):
        return [_plain(item) for item in inner.get("values", [])]
    if kind.startswith("kvlist"):
        return _attributes(inner.get("values", []))
    return to_number(inner) if kind.startswith("int") else inner


def _attributes(given: Any) -> dict[str, Any]:
    return (
        given if isinstance(given, dict) else {pair["key"]: _plain(pair.get("value")) for pair in given or ()}
    )


def _first(record: dict[str, Any], *keys: str) -> Any:
    return next((record[key] for key in keys if record.get(key) is not None), None)


def _nanoseconds(value: Any) -> int:
    number = to_number(value)
    if number is None and value is None:
        raise InputError("a span has no time")
    if number is not None and abs(number) >= 10**MAX_TIME_DIGITS:
        raise InputError(f"a span's time may have {MAX_TIME_DIGITS} digits")
    return int(number) if number is not None else read_time(value) or 0


def _span(line: int, raw: dict[str, Any]) -> _Span:
    attributes = _attributes(_first(raw, "attributes", "tags"))
    ids = raw.get("context") or raw
    parent = _first(raw, "parentSpanId", "parent_span_id", "parent_id", "parent") or next(
        iter(raw.get("references") or ()), ""
    )
    if "operationName" in raw:
        start = _nanoseconds(raw.get("startTime")) * 1000
        end = start + _nanoseconds(raw.get("duration")) * 1000
    else:
        start = _nanoseconds(_first(raw, "startTimeUnixNano", "start_time_unix_nano", "start_time"))
        end = _nanoseconds(_first(raw, "endTimeUnixNano", "end_time_unix_nano", "end_time") or start)
    status = _first(raw.get("status") or {}, "code", "status_code") or attributes.get("otel.status_code")
    errored = (status.lower() if isinstance(status, str) else status) in _ERRORS
    return _Span(
        line,
        str(_first(ids, "traceId", "trace_id", "traceID")),
        str(_first(ids, "spanId", "span_id", "spanID")),
        str(_first(parent, "span_id", "spanID") if isinstance(parent, dict) else parent),
        str(_first(raw, "name", "operationName")),
        start,
        max(start, end),
        errored or attributes.get("error") is True or "error.type" in attributes,
        {
            key: value
            for key, value in attributes.items()
            if key.startswith(("gen_ai.", "gcp.", "tool_", "error", "session"))
        },
    )


def _user_texts(attributes: dict[str, Any]) -> Iterator[str]:
    request = parsed(attributes.get("gcp.vertex.agent.llm_request"))
    messages = parsed(attributes.get("gen_ai.input.messages")) or (
        isinstance(request, dict) and request.get("contents")
    )
    for message in messages if isinstance(messages, list) else ():
        if isinstance(message, dict) and message.get("role") == "user":
            parts = _first(message, "parts", "content")
            for part in parts if isinstance(parts, list) else [parts]:
                is_text = isinstance(part, dict) and part.get("type", "text") == "text"
                if isinstance(text := _first(part, "content", "text") if is_text else part, str):
                    yield text


def _ending(span: _Span) -> tuple[Outcome, Any]:
    result = _first(span.attributes, *_RESULTS)
    data = parsed(result)
    if (isinstance(data, dict) and data.get("isError") is True) or span.attributes.get(
        "error.type"
    ) == "tool_error":
        return "failed", result_of(data)
    # Any other error is an exception, which may have come after the effect.
    return "unknown" if span.errored else "ok", result if result_of(data) is data else result_of(data)


def read(file: str, records: Iterable[tuple[int, Any]]) -> Iterator[Event]:
    spans: dict[tuple[str, str], _Span] = {}
    for line, record in records:
        try:
            for span in (_span(line, raw) for raw in _walk(record)):
                # An exporter may send a span twice. Two that differ are two, whatever their ids.
                known = spans.setdefault((span.trace, span.id), span)
                if known is not span and (span.id in ("", "None") or known[1:] != span[1:]):
                    spans[span.trace, f"#{len(spans)}"] = span
        except InputError as error:
            raise InputError(error.cause, file, line) from None
        except (AttributeError, LookupError, TypeError) as error:
            raise InputError(f"a span is not as OpenTelemetry writes them ({error!r})", file, line) from None
    sessions = {
        span.trace: str(named)
        for span in spans.values()
        if (named := _first(span.attributes, "gen_ai.conversation.id", "session.id"))
    }
    # At one instant, what has ended comes before what starts, but never before its own start.
    timeline: list[tuple[int, int, Event]] = []
    heard: dict[str, list[str]] = {}
    for span in sorted(spans.values(), key=lambda span: span.start):
        attributes = span.attributes
        session = str(attributes.get("gen_ai.conversation.id") or sessions.get(span.trace, span.trace))
        if attributes.get("gen_ai.operation.name") != "execute_tool":
            if texts := list(_user_texts(attributes)):
                earlier, heard[session] = heard.get(session, []), texts
                news = texts[len(earlier) :] if texts[: len(earlier)] == earlier else texts
                timeline += [(span.start, 1, Message(span.line, session, span.start, text)) for text in news]
        elif (
            tool := str(attributes.get("gen_ai.tool.name") or span.name.removeprefix("execute_tool "))
        ) != _SUMMARY:
            handle, args = object(), read_arguments(_first(attributes, *_ARGUMENTS))
            id_ = str(attributes.get("gen_ai.tool.call.id") or span.id)
            start = Start(span.line, session, span.start, handle, tool, args, _agent(span, spans), id_)
            finish = Finish(span.line, session, span.end, handle, *_ending(span))
            timeline += [(span.start, 1, start), (span.end, 1 if span.end == span.start else 0, finish)]
    for _, _, event in sorted(timeline, key=lambda moment: moment[:2]):
        yield event


def _agent(span: _Span | None, spans: dict[tuple[str, str], _Span]) -> str:
    for _ in spans:  # bounded, in case the parents form a cycle
        if span is None or "gen_ai.agent.name" in span.attributes:
            break
        span = spans.get((span.trace, span.parent))
    return str((span and span.attributes.get("gen_ai.agent.name")) or DEFAULT_AGENT)
