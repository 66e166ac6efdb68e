package io.weft.yarn.node;

import io.weft.api.Refusal;
import io.weft.api.node.NodeServiceHost;
import io.weft.api.node.internal.GatewayHost;
import io.weft.yarn.shared.NodeCall;
import io.weft.yarn.shared.Payload;
import io.weft.yarn.shared.TokenSigner;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.apache.hadoop.yarn.api.protocolrecords.GetContainerStatusesRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetContainerStatusesResponse;
import org.apache.hadoop.yarn.api.protocolrecords.StartContainersRequest;
import org.apache.hadoop.yarn.api.protocolrecords.StartContainersResponse;
import org.apache.hadoop.yarn.api.protocolrecords.StopContainersRequest;
import org.apache.hadoop.yarn.api.protocolrecords.StopContainersResponse;
import org.apache.hadoop.yarn.api.protocolrecords.impl.pb.GetContainerStatusesRequestPBImpl;
import org.apache.hadoop.yarn.api.protocolrecords.impl.pb.GetContainerStatusesResponsePBImpl;
import org.apache.hadoop.yarn.api.protocolrecords.impl.pb.StartContainersRequestPBImpl;
import org.apache.hadoop.yarn.api.protocolrecords.impl.pb.StartContainersResponsePBImpl;
import org.apache.hadoop.yarn.api.protocolrecords.impl.pb.StopContainersRequestPBImpl;
import org.apache.hadoop.yarn.api.protocolrecords.impl.pb.StopContainersResponsePBImpl;
import org.apache.hadoop.yarn.proto.YarnServiceProtos;
import org.apache.hadoop.yarn.security.NMTokenIdentifier;

/**
 * Serves YARN's container protocol, by which AMs start and stop their containers on this node. Each
 * call is relayed to the gateway, because only the ResourceManager binds work to a grant.
 */
public final class ContainerEndpoint {
  /** Longer than a takeover, and shorter than the minute after which an unused grant ends. */
  private static final Duration RETRY_TIMEOUT = Duration.ofSeconds(50);

  private static final long BACKOFF_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

  private final NodeServiceHost host;
  private final Shuffle shuffle;

  ContainerEndpoint(NodeServiceHost host, Shuffle shuffle) {
    this.host = host;
    this.shuffle = shuffle;
  }

  public StartContainersResponse startContainers(StartContainersRequest request)
      throws IOException {
    boolean shuffles =
        request.getStartContainerRequests().stream()
            .anyMatch(
                each ->
                    each.getContainerLaunchContext().getServiceData().containsKey(Payload.SHUFFLE));
    StartContainersResponse response =
        new StartContainersResponsePBImpl(
            YarnServiceProtos.StartContainersResponseProto.parseFrom(
                relay(
                    NodeCall.Operation.START,
                    ((StartContainersRequestPBImpl) request).getProto().toByteArray())));
    response.setAllServicesMetaData(
        shuffles ? Map.of(Payload.SHUFFLE, shuffle.address()) : Map.of());
    return response;
  }

  public StopContainersResponse stopContainers(StopContainersRequest request) throws IOException {
    return new StopContainersResponsePBImpl(
        YarnServiceProtos.StopContainersResponseProto.parseFrom(
            relay(
                NodeCall.Operation.STOP,
                ((StopContainersRequestPBImpl) request).getProto().toByteArray())));
  }

  public GetContainerStatusesResponse getContainerStatuses(GetContainerStatusesRequest request)
      throws IOException {
    return new GetContainerStatusesResponsePBImpl(
        YarnServiceProtos.GetContainerStatusesResponseProto.parseFrom(
            relay(
                NodeCall.Operation.STATUS,
                ((GetContainerStatusesRequestPBImpl) request).getProto().toByteArray())));
  }

  private byte[] relay(NodeCall.Operation operation, byte[] request) throws IOException {
    NMTokenIdentifier caller = TokenSigner.ofCaller(NMTokenIdentifier.class).orElseThrow();
    if (!caller.getNodeId().getHost().equals(host.advertisedHost())
        || caller.getNodeId().getPort()
            != org.apache.hadoop.ipc.Server.get().getListenerAddress().getPort()) {
      throw new Refusal(Refusal.Kind.FORBIDDEN, "this token is for the node " + caller.getNodeId());
    }
    byte[] call =
        new NodeCall(
                operation, caller.getApplicationAttemptId().toString(), caller.getKeyId(), request)
            .encode();
    long deadline = System.nanoTime() + RETRY_TIMEOUT.toNanos();
    while (true) {
      try {
        return ((GatewayHost) host).askGateway(call);
      } catch (Refusal refusal) {
        if (refusal.kind() != Refusal.Kind.UNAVAILABLE || System.nanoTime() - deadline > 0) {
          throw refusal;
        }
        LockSupport.parkNanos(BACKOFF_NANOS);
      }
    }
  }
}
