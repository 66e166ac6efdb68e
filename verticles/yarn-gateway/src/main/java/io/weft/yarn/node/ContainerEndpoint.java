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
 * Where masters start and stop their containers on this node. Only the ResourceManager binds work
 * to a grant, so each call goes there.
 */
public final class ContainerEndpoint {
  /** It outlasts a takeover, and not the minute after which an unused grant ends. */
  private static final Duration PATIENCE = Duration.ofSeconds(50);

  private static final long PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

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
                    NodeCall.Verb.START,
                    ((StartContainersRequestPBImpl) request).getProto().toByteArray())));
    response.setAllServicesMetaData(
        shuffles ? Map.of(Payload.SHUFFLE, shuffle.address()) : Map.of());
    return response;
  }

  public StopContainersResponse stopContainers(StopContainersRequest request) throws IOException {
    return new StopContainersResponsePBImpl(
        YarnServiceProtos.StopContainersResponseProto.parseFrom(
            relay(
                NodeCall.Verb.STOP,
                ((StopContainersRequestPBImpl) request).getProto().toByteArray())));
  }

  public GetContainerStatusesResponse getContainerStatuses(GetContainerStatusesRequest request)
      throws IOException {
    return new GetContainerStatusesResponsePBImpl(
        YarnServiceProtos.GetContainerStatusesResponseProto.parseFrom(
            relay(
                NodeCall.Verb.STATUS,
                ((GetContainerStatusesRequestPBImpl) request).getProto().toByteArray())));
  }

  private byte[] relay(NodeCall.Verb verb, byte[] request) throws IOException {
    NMTokenIdentifier caller = TokenSigner.ofCaller(NMTokenIdentifier.class).orElseThrow();
    if (!caller.getNodeId().getHost().equals(host.advertisedHost())
        || caller.getNodeId().getPort()
            != org.apache.hadoop.ipc.Server.get().getListenerAddress().getPort()) {
      throw new Refusal(Refusal.Kind.FORBIDDEN, "this token is for the node " + caller.getNodeId());
    }
    byte[] call =
        new NodeCall(verb, caller.getApplicationAttemptId().toString(), caller.getKeyId(), request)
            .encode();
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    while (true) {
      try {
        return ((GatewayHost) host).askGateway(call);
      } catch (Refusal refusal) {
        if (refusal.kind() != Refusal.Kind.UNAVAILABLE || System.nanoTime() - deadline > 0) {
          throw refusal;
        }
        LockSupport.parkNanos(PAUSE_NANOS);
      }
    }
  }
}
