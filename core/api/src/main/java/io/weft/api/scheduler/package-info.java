/**
 * The interface for scheduler plugins. This package is public API.
 *
 * <p>Begin with {@link io.weft.api.scheduler.SchedulerPlugin}, which reads a queue file and returns
 * a {@link io.weft.api.scheduler.SchedulingPolicy}. The policy only answers questions, and the
 * engine does all accounting and placement. A plugin therefore needs no recovery code, and cannot
 * overbook a node.
 *
 * <p>{@code QueuePaths}, {@code ResourceAmount}, {@code AccessControlList}, {@code
 * AllocationLimits}, {@code CommonSettings} and {@code HadoopProperties} are optional helpers for
 * reading a queue file.
 */
@NullMarked
package io.weft.api.scheduler;

import org.jspecify.annotations.NullMarked;
