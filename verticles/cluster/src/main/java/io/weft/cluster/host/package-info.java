/**
 * A daemon's use of its host: durable files, locks, network addresses, system programs and plugin
 * jars. The classes are largely independent. Begin with {@link io.weft.cluster.host.Disk} or {@link
 * io.weft.cluster.host.Network}.
 */
@NullMarked
package io.weft.cluster.host;

import org.jspecify.annotations.NullMarked;
