/**
 * Hosts the node services, which are plugins that are notified of a node's apps and containers.
 * Begin with {@link io.weft.nm.services.NodeServices}; {@link io.weft.nm.services.ShareService} is
 * built in.
 */
@NullMarked
package io.weft.nm.services;

import org.jspecify.annotations.NullMarked;
