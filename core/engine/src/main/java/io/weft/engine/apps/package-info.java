/**
 * Decides on apps, from their submit until they are forgotten: their queue, their revisions and
 * their outputs. Begin with {@link io.weft.engine.apps.Admission}. {@link
 * io.weft.engine.apps.Allocator} runs the scheduler and records its grants.
 */
@NullMarked
package io.weft.engine.apps;

import org.jspecify.annotations.NullMarked;
