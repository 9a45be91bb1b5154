"""Changes what the rules do: other versions, and functions that raise."""

import sys
from contextlib import ExitStack, contextmanager
from functools import wraps
from inspect import isclass, isfunction
from random import Random
from unittest.mock import patch

from msgspec.structs import replace

from evidence_ledger.checks.stages.classify import stage as classify
from evidence_ledger.checks.stages.items import Command, Entry, Repeat
from evidence_ledger.checks.stages.stage import RULES_VERSION, Stage
from evidence_ledger.streams import position

_PACKAGE = "evidence_ledger.checks.stages."
_NEVER_FAIL = ("state", "stage", "outbox", "policy", "pipeline", "wire")
"""The modules that containment itself is made of, and the one whose cache would make a fault come and go."""
_CALLERS_OF_CONTAIN = ("upgrade", "apply", "sweep", "_complete_ready", "set_aside")


class InjectedFault(Exception):
    """Stands for a bug in a rule. Its argument names the function."""


class Died(BaseException):
    """Stands for the end of the process, which nothing can catch."""


class Rules:
    """Decides from the seed and the item alone, so a fault comes again whenever the item does, as a bug would.

    An item may fail at its n-th call of any function, or whenever it reaches one of the seed's broken functions.
    """

    def __init__(self, seed, fault_rate, death_rate=0):
        self.version = RULES_VERSION
        self.raised = []
        """The functions that raised on the item at hand."""
        self.faults = 0
        self.failed_repeats = set()
        """Where the answers to events that came again should have gone, had a rule not failed."""
        self.faults_until = float("inf")
        """In log time."""
        self.contained = []
        """What the stages reported in `Outbox.faults`."""
        self._seed = seed
        self._fault_rate = fault_rate
        self._death_rate = death_rate
        self._is_doomed = False
        self._broken = set()
        self._meets_broken = False
        self._calls_left = 0

    def set_version(self, version):
        self.version = position.RULES_VERSION = version

    @contextmanager
    def installed(self):
        with ExitStack() as patches:
            patches.enter_context(patch.object(position, "RULES_VERSION", self.version))
            patches.enter_context(patch.object(Stage, "handle", self._handling(Stage.handle)))
            patches.enter_context(patch.object(Stage, "set_aside", self._setting_aside(Stage.set_aside)))
            if self._fault_rate:
                places = self._choose_functions()
                for owner, attribute, function in places:
                    patches.enter_context(patch.object(owner, attribute, self._fallible(function)))
            patches.enter_context(patch.object(classify, "_decode", self._decoding(classify._decode)))
            yield self

    def _choose_functions(self):
        """Half of the seeds keep to one module, so that code which seldom runs gets its faults too."""
        rng = Random(self._seed)
        places = list(_functions())
        if rng.random() < 0.5:
            module = rng.choice(sorted({function.__module__ for _, _, function in places}))
            places = [place for place in places if place[2].__module__ == module]
            self._fault_rate *= 3
        names = sorted({_name(function) for _, _, function in places})
        self._broken = set(rng.sample(names, 1 + len(names) // 20))
        return places

    def _handling(self, handle):
        def handle_item(stage, item):
            self.raised = []
            self._is_doomed = self._is_fatal(stage, item)
            if self._is_doomed and not isinstance(item, Entry):
                raise Died
            if self._fault_rate and item.at < self.faults_until:
                rng = Random(f"{self._seed} {stage.name} {stage.partition} {stage.meta.now} {item.at}")
                self._meets_broken = rng.random() < 2 * self._fault_rate
                if rng.random() < self._fault_rate:
                    self._calls_left = int(2 ** rng.uniform(0, 6))
            reported = len(stage.outbox.faults)
            try:
                handle(stage, self._as_this_version_sees(item))
            finally:
                self._meets_broken = False
                self._calls_left = 0
            if self.raised and isinstance(item, Repeat):
                self.failed_repeats.add(item.reply_to)
            self.contained += stage.outbox.faults[reported:]

        return handle_item

    def _as_this_version_sees(self, item):
        """Every version writes other bytes. A policy's time is its rank, on which all versions must agree."""
        if isinstance(item, Command) and item.request.kind == "policy":
            return item
        return replace(item, at=item.at + self.version)

    def _is_fatal(self, stage, item):
        """A record of the entry topic is fatal by its bytes, once they are decoded, so its copies are too."""
        if not self._death_rate or item.at >= self.faults_until:
            return False
        known_by = item.value if isinstance(item, Entry) else (stage.partition, item.at, type(item).__name__)
        return Random(f"{self._seed} {stage.name} {known_by}").random() < self._death_rate

    def _decoding(self, decode):
        def decode_or_die(*arguments):
            if self._is_doomed:
                raise Died
            return decode(*arguments)

        return decode_or_die

    def _setting_aside(self, set_aside):
        def note(stage, item, cause):
            self.faults += 1
            if isinstance(item, Repeat):
                self.failed_repeats.add(item.reply_to)
            set_aside(stage, item, cause)

        return note

    def _fallible(self, function):
        name = _name(function)

        @wraps(function)
        def call(*arguments, **keywords):
            self._calls_left -= 1
            if self._calls_left == 0 or (self._meets_broken and name in self._broken and not self.raised):
                self._calls_left = 0
                self.raised.append(name)
                self.faults += 1
                raise InjectedFault(name)
            return function(*arguments, **keywords)

        return call


def _name(function):
    return f"{function.__module__.removeprefix(_PACKAGE)}.{function.__qualname__}"


def _functions():
    """Each function of the stages, with every module or class that holds it under some name."""
    modules = [module for name, module in sorted(sys.modules.items()) if name.startswith(_PACKAGE)]
    for module in modules:
        classes = [each for each in vars(module).values() if isclass(each) and each.__module__ == module.__name__]
        for owner in [module, *classes]:
            for attribute, value in list(vars(owner).items()):
                if isfunction(value) and _may_fail(value):
                    yield owner, attribute, value


def _may_fail(function):
    if function.__qualname__ in ("Stage.expire", "Stage.publish", "Stage.send"):
        return True
    if function.__name__ in _CALLERS_OF_CONTAIN:
        return False
    module = function.__module__
    return module.startswith(_PACKAGE) and module.removeprefix(_PACKAGE) not in _NEVER_FAIL
