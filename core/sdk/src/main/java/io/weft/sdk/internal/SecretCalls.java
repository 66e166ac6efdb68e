package io.weft.sdk.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpMethod;
import io.weft.api.internal.SecretNames;
import io.weft.protocol.report.SecretReport;
import java.net.URLEncoder;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The calls of the HTTP API for stored secrets. A null group means the caller's own secret. */
public final class SecretCalls {
  private final ApiTransport transport;
  private final ApiCalls calls;

  SecretCalls(ApiTransport transport, ApiCalls calls) {
    this.transport = transport;
    this.calls = calls;
  }

  public Future<List<SecretReport>> list() {
    return calls.get("/secrets", SecretReport[].class).map(List::of);
  }

  public Future<SecretReport> set(String name, @Nullable String group, String value) {
    return transport
        .exchange(
            ApiTransport.Kind.PLAIN,
            HttpMethod.PUT,
            path(name, group, null),
            request -> request.send(Buffer.buffer(value)),
            HttpClientResponse::body)
        .map(reply -> ApiCalls.decode(reply, SecretReport.class));
  }

  /** An administrator may name another {@code user}. */
  public Future<SecretReport> delete(String name, @Nullable String group, @Nullable String user) {
    return calls.delete(path(name, group, user), SecretReport.class);
  }

  private static String path(String name, @Nullable String group, @Nullable String user) {
    String query = OperatorCalls.parameter("group", group) + OperatorCalls.parameter("user", user);
    return "/secrets/"
        + URLEncoder.encode(SecretNames.check(name), UTF_8)
        + query.replaceFirst("&", "?");
  }
}
