/** The SDK's plumbing. Nothing here is public API. */
@NullMarked
package io.weft.sdk.internal;

import org.jspecify.annotations.NullMarked;
