package io.weft.nm.process;

import io.weft.protocol.Grant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A container that has its files, and is ready to be launched.
 *
 * @param variables what the node adds to its environment
 * @param setup if it serves
 */
public record Departure(
    Grant grant,
    Grant.Command work,
    Occupant occupant,
    Map<String, String> variables,
    @Nullable InstanceSetup setup) {}
