package io.weft.protocol.proxy;

import io.weft.api.AppId;
import io.weft.api.ContainerId;
import io.weft.api.Endpoint;

/** A ready instance of a service to which some {@link Route} leads. */
public record Backend(ContainerId id, AppId app, String service, int version, Endpoint endpoint) {}
