/**
 * The handlers of YARN's three RPC protocols: {@link io.weft.yarn.rpc.ClientService} for clients,
 * {@link io.weft.yarn.rpc.MasterService} for ApplicationMasters (AMs), and {@link
 * io.weft.yarn.rpc.ContainerService} for the calls that AMs make to nodes.
 */
@NullMarked
package io.weft.yarn.rpc;

import org.jspecify.annotations.NullMarked;
