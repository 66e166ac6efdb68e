/**
 * What ResourceManagers and NodeManagers both need from their host and network. The packages, from
 * the bottom up, are {@code host}, {@code security} and {@code bus}. Begin with {@link
 * io.weft.cluster.bus.ControlBus}.
 */
@NullMarked
package io.weft.cluster;

import org.jspecify.annotations.NullMarked;
