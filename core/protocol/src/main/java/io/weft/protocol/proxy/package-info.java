/**
 * What the ResourceManager and the proxies tell each other. Begin with {@link
 * io.weft.protocol.proxy.ProxyUpdate}.
 */
@NullMarked
package io.weft.protocol.proxy;

import org.jspecify.annotations.NullMarked;
