"""An OTLP export in protobuf as its JSON form, so that both encodings are read by the same code."""

from functools import cache

from google.protobuf import json_format, message_factory
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message import DecodeError, Message
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2
from opentelemetry.proto.common.v1 import common_pb2
from opentelemetry.proto.resource.v1 import resource_pb2
from opentelemetry.proto.trace.v1 import trace_pb2

from evidence_ledger.client.messages.values import Object
from evidence_ledger.schemas.limits import InvalidEvent


def from_protobuf(body: bytes) -> Object:
    try:
        return json_format.MessageToDict(_parsed(body))
    except (DecodeError, UnicodeError, json_format.Error) as error:
        raise InvalidEvent("invalid_field", f"the body is not an OTLP trace export in protobuf: {error}") from None


def _parsed(body: bytes) -> Message:
    """proto3 refuses a whole export for one string that is not UTF-8, such as one that ends in half an emoji."""
    try:
        return trace_service_pb2.ExportTraceServiceRequest.FromString(body)
    except DecodeError:
        export = _export_in_proto2().FromString(body)
        _mend_strings(export)
        return export


@cache
def _export_in_proto2() -> type[Message]:
    """proto2 has the same encoding, but hands such a string over as bytes."""
    pool = DescriptorPool()
    for module in (common_pb2, resource_pb2, trace_pb2, trace_service_pb2):
        file = FileDescriptorProto.FromString(module.DESCRIPTOR.serialized_pb)
        file.syntax = "proto2"
        pool.Add(file)
    name = trace_service_pb2.ExportTraceServiceRequest.DESCRIPTOR.full_name
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(name))


def _mend_strings(message: Message) -> None:
    for field, value in message.ListFields():
        if field.type == field.TYPE_STRING and isinstance(value, bytes):
            setattr(message, field.name, value.decode(errors="replace"))
        elif field.type == field.TYPE_MESSAGE:
            for inner in [value] if isinstance(value, Message) else value:
                _mend_strings(inner)
