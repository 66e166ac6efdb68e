/**
 * The fair scheduler plugin, which reads Hadoop's {@code fair-scheduler.xml} or a short YAML form.
 */
@NullMarked
package io.weft.scheduler.fair;

import org.jspecify.annotations.NullMarked;
