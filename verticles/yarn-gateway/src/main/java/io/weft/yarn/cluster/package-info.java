/**
 * Translates between YARN's apps, nodes and queues and Weft's. Begin with {@link
 * io.weft.yarn.cluster.YarnCluster}; {@link io.weft.yarn.cluster.Masters} hosts a Weft master for
 * each app. Calls block unless they return a future.
 */
@NullMarked
package io.weft.yarn.cluster;

import org.jspecify.annotations.NullMarked;
