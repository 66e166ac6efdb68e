/**
 * What Weft's own node services need beyond the public API: {@link
 * io.weft.api.node.internal.GatewayHost}. This package may change in any release.
 */
@NullMarked
package io.weft.api.node.internal;

import org.jspecify.annotations.NullMarked;
