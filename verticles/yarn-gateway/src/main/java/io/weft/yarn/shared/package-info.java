/**
 * What the gateway and its node service both use: the RPC server ({@link
 * io.weft.yarn.shared.Endpoint}), token signing, and the messages between the two. Nothing here may
 * depend on the ResourceManager, because NodeManagers load this package too.
 */
@NullMarked
package io.weft.yarn.shared;

import org.jspecify.annotations.NullMarked;
