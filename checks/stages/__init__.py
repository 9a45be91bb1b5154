"""The three state machines, and what they share. What they store must stay readable by every later release.

Terms:

- A *request* is anything but an attempt that a host sends. Its typed form is a *command*, and its answer an *outcome*.
- An *item* is one input of a stage.
- A *sub-request* is the part of an event for one partition. Its *result* may ask for a further part, a *follow-up*.
- A *slot* is a set of claims that meet, and a *span* the period in which one of them holds.
- *Log time* is Kafka's `LogAppendTime`, made strictly increasing. A claim's *place* is WEIGH's log time for it, by
  which replay repeats a race.
- A *task* is one stage on one partition, and a *checkpoint* its save of state and position.
- A task is *drained* if it stopped with all work checkpointed, so that the next owner redoes nothing.
"""
