/**
 * Decides which app gets a container next, on which node, and what is preempted for it. All here is
 * derived from the state and the policy, so nothing is journaled and a new engine rebuilds it.
 * Begin with {@link io.weft.engine.scheduling.Scheduler}; {@code Mask} and {@code QueueTree}
 * explain the indexes.
 */
@NullMarked
package io.weft.engine.scheduling;

import org.jspecify.annotations.NullMarked;
