/**
 * The cluster's key file, and the certificates and TLS settings that are derived from the key.
 * Begin with {@link io.weft.cluster.security.Tls}.
 */
@NullMarked
package io.weft.cluster.security;

import org.jspecify.annotations.NullMarked;
