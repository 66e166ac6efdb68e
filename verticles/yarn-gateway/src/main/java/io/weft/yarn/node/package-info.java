/**
 * The node service that gives a NodeManager YARN's container protocol and Hadoop's shuffle. Begin
 * with {@link io.weft.yarn.node.YarnNodeService}. It runs in the NodeManager's JVM, and reaches the
 * NodeManager only through the host that it is given.
 */
@NullMarked
package io.weft.yarn.node;

import org.jspecify.annotations.NullMarked;
