/**
 * Code that the API shares with the rest of Weft: {@link io.weft.api.internal.Keys}. This package
 * is not public API, and may change in any release.
 */
@NullMarked
package io.weft.api.internal;

import org.jspecify.annotations.NullMarked;
