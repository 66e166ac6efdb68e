/**
 * Keeps callers without a token from crowding out the others on a daemon's HTTP port. Begin with
 * {@link io.weft.cluster.http.HttpGuard}.
 */
@NullMarked
package io.weft.cluster.http;

import org.jspecify.annotations.NullMarked;
