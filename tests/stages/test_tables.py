"""The tables that declare key prefixes and kinds of request are whole and do not collide."""

from typing import get_args

import pytest

from evidence_ledger.checks.stages.keys import ClassifyKeys, GateKeys, WeighKeys
from evidence_ledger.schemas.commands import KINDS
from evidence_ledger.schemas.requests import Request, RequestKind


@pytest.mark.parametrize("keys", [ClassifyKeys, WeighKeys, GateKeys])
def test_no_two_key_prefixes_of_a_stage_are_alike(keys):
    prefixes = [getattr(keys, name) for name in dir(keys) if name.isupper()]
    assert {len(prefix) for prefix in prefixes} == {1}
    assert len(set(prefixes)) == len(prefixes)


@pytest.mark.parametrize("kind", get_args(RequestKind))
def test_every_kind_of_request_has_a_command_of_the_wire_record_s_fields(kind):
    assert set(KINDS[kind].command.__struct_fields__) <= set(Request.__struct_fields__)
