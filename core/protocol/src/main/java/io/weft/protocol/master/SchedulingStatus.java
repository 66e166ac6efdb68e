package io.weft.protocol.master;

import io.weft.api.Reason;
import io.weft.api.Resources;
import java.util.List;

/** How much an app may still be granted, and why its asks wait. */
public record SchedulingStatus(Resources headroom, List<Reason> reasons) {}
