/**
 * What every route needs of HTTP. Begin with {@link io.weft.web.http.Exchange}, which is one
 * request and its reply. The other classes keep one user from taking the ResourceManager's memory
 * or the engine's time from the rest.
 */
@NullMarked
package io.weft.web.http;

import org.jspecify.annotations.NullMarked;
