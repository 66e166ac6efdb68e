/**
 * Decides what the proxy on each node does: where it runs, which routes it has, and who may claim a
 * port. Begin with {@link io.weft.engine.proxy.ProxyManager}.
 */
@NullMarked
package io.weft.engine.proxy;

import org.jspecify.annotations.NullMarked;
