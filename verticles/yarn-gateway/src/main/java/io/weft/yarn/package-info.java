/**
 * The YARN gateway, an add-on that lets programs written for Hadoop YARN run on Weft. Begin with
 * {@link io.weft.yarn.YarnGateway}. The packages {@code rpc} and {@code rest} speak YARN's
 * protocols, {@code cluster} translates to the ResourceManager's service, {@code master} runs each
 * app, and {@code node} is the part on the NodeManagers.
 */
@NullMarked
package io.weft.yarn;

import org.jspecify.annotations.NullMarked;
