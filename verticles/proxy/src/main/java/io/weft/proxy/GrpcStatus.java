package io.weft.proxy;

import io.netty.handler.codec.http.HttpHeaders;
import java.util.Set;

/** The status with which a gRPC call ends. */
final class GrpcStatus {
  static final String HEADER = "grpc-status";
  static final String UNIMPLEMENTED = "12";
  static final String INTERNAL = "13";
  static final String UNAVAILABLE = "14";

  private static final String UNKNOWN = "2";
  private static final String DEADLINE_EXCEEDED = "4";
  private static final String DATA_LOSS = "15";
  private static final Set<String> SERVER_ERRORS =
      Set.of(UNKNOWN, DEADLINE_EXCEEDED, UNIMPLEMENTED, INTERNAL, UNAVAILABLE, DATA_LOSS);

  private GrpcStatus() {}

  /** Takes a reply's trailers, or the head of a reply that has nothing else. */
  static boolean blamesServer(HttpHeaders headers) {
    return SERVER_ERRORS.contains(headers.get(HEADER, ""));
  }
}
