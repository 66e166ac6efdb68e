/**
 * The fair scheduler plugin, which shares the cluster among queues by weight. It reads Hadoop's
 * {@code fair-scheduler.xml} or a YAML queue file.
 *
 * <p>Begin with {@link io.weft.scheduler.fair.FairPlugin}. It parses the file into an {@code
 * AllocationConfiguration}, from which {@code FairPolicy} answers the engine.
 */
@NullMarked
package io.weft.scheduler.fair;

import org.jspecify.annotations.NullMarked;
