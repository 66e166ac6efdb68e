package io.weft.sdk.internal;

import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpMethod;
import io.weft.api.AppId;
import io.weft.protocol.StdinWrite;
import io.weft.protocol.report.StdinReport;
import io.weft.sdk.internal.ApiTransport.Kind;

/** The API's call for writing a task's standard input. */
public final class StdinCalls {
  private final ApiTransport transport;

  StdinCalls(ApiTransport transport) {
    this.transport = transport;
  }

  /** The reply comes when the task has read all that its node holds, or after two seconds. */
  public Future<StdinReport> write(AppId app, StdinWrite write) {
    return transport
        .exchange(
            Kind.PLAIN,
            HttpMethod.POST,
            ApiClient.appPath(app.toString()) + write.path(),
            request -> request.send(Buffer.buffer(write.data().bytes())),
            HttpClientResponse::body)
        .map(reply -> ApiCalls.decode(reply, StdinReport.class));
  }
}
