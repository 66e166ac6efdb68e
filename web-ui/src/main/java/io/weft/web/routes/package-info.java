/**
 * The routes' handlers, one class for each topic; {@link io.weft.web.routes.NodeRoutes} is a short
 * example. A handler parses the request, calls the ResourceManager's service as the caller, and
 * writes the reply. Access rules belong in {@code AccessPolicy}, and paths in {@code ApiVerticle}.
 */
@NullMarked
package io.weft.web.routes;

import org.jspecify.annotations.NullMarked;
