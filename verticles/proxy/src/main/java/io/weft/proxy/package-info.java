/**
 * The proxy, which carries HTTP and TCP from a node's ports to the instances of services. All of it
 * runs on one event loop. Begin with {@link io.weft.proxy.Proxy} for the table, and with {@link
 * io.weft.proxy.Exchange} for a request.
 */
@NullMarked
package io.weft.proxy;

import org.jspecify.annotations.NullMarked;
