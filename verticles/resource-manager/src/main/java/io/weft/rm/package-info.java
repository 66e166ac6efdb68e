/**
 * The ResourceManager. Begin with {@link io.weft.rm.ResourceManagerVerticle}, which connects the
 * engine to the journal and the nodes. Clients, such as the HTTP API and a {@link
 * io.weft.rm.Gateway}, come in only through {@link io.weft.rm.service.ResourceManagerService}.
 */
@NullMarked
package io.weft.rm;

import org.jspecify.annotations.NullMarked;
