/**
 * The capacity scheduler plugin, which reads Hadoop's {@code capacity-scheduler.xml} or a short
 * YAML form.
 */
@NullMarked
package io.weft.scheduler.capacity;

import org.jspecify.annotations.NullMarked;
