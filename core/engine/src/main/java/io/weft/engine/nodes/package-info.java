/**
 * Decides which nodes belong to the cluster and which of them take work. Begin with {@link
 * io.weft.engine.nodes.NodeTracker}, which handles joins and losses. {@link
 * io.weft.engine.nodes.NodeLiveness} holds what is known of the nodes but never journaled.
 */
@NullMarked
package io.weft.engine.nodes;

import org.jspecify.annotations.NullMarked;
