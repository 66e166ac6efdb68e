/**
 * The interface for node services, which are plugins that run inside every NodeManager. This
 * package is public API, and needs nothing but the JDK.
 *
 * <p>Begin with {@link io.weft.api.node.NodeService}, which a plugin implements.
 */
@NullMarked
package io.weft.api.node;

import org.jspecify.annotations.NullMarked;
