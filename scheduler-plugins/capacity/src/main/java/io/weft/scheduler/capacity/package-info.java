/**
 * The capacity scheduler plugin, which guarantees each queue a part of the cluster. It reads
 * Hadoop's {@code capacity-scheduler.xml} or a YAML queue file.
 *
 * <p>Begin with {@link io.weft.scheduler.capacity.CapacityPlugin}. It parses the file into a {@code
 * CapacityConfiguration}, from which {@code CapacityPolicy} answers the engine.
 */
@NullMarked
package io.weft.scheduler.capacity;

import org.jspecify.annotations.NullMarked;
