/**
 * The SDK's implementation, which other modules of Weft share; nothing here is public API. {@link
 * io.weft.sdk.internal.ApiClient} is the client of the HTTP API, and {@link
 * io.weft.sdk.internal.MasterSession} is a master's side of its protocol.
 */
@NullMarked
package io.weft.sdk.internal;

import org.jspecify.annotations.NullMarked;
