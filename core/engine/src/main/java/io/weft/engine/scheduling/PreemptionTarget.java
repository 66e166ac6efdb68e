package io.weft.engine.scheduling;

import java.util.List;

/** Room that preemption is making for one container or one gang: a seat for each member. */
record PreemptionTarget(PendingRequest want, List<SchedulerNode> seats) {}
