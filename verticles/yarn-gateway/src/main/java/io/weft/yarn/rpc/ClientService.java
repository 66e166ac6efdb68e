package io.weft.yarn.rpc;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toMap;

import io.weft.api.Refusal;
import io.weft.protocol.Caller;
import io.weft.protocol.report.AuditReport;
import io.weft.rm.Gateway;
import io.weft.rm.access.Token;
import io.weft.yarn.cluster.AppFilter;
import io.weft.yarn.cluster.QueueShares;
import io.weft.yarn.cluster.TokenSigners;
import io.weft.yarn.cluster.YarnApp;
import io.weft.yarn.cluster.YarnCluster;
import io.weft.yarn.cluster.YarnNode;
import io.weft.yarn.cluster.YarnRecords;
import io.weft.yarn.master.Asks;
import io.weft.yarn.shared.Endpoint;
import io.weft.yarn.shared.TokenSigner;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongPredicate;
import org.apache.commons.lang3.Range;
import org.apache.commons.lang3.StringUtils;
import org.apache.hadoop.ipc.Server;
import org.apache.hadoop.ipc.StandbyException;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.protocolrecords.ApplicationsRequestScope;
import org.apache.hadoop.yarn.api.protocolrecords.GetAllResourceTypeInfoRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetAllResourceTypeInfoResponse;
import org.apache.hadoop.yarn.api.protocolrecords.GetApplicationAttemptReportRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetApplicationAttemptReportResponse;
import org.apache.hadoop.yarn.api.protocolrecords.GetApplicationAttemptsRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetApplicationAttemptsResponse;
import org.apache.hadoop.yarn.api.protocolrecords.GetApplicationReportRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetApplicationReportResponse;
import org.apache.hadoop.yarn.api.protocolrecords.GetApplicationsRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetApplicationsResponse;
import org.apache.hadoop.yarn.api.protocolrecords.GetClusterMetricsRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetClusterMetricsResponse;
import org.apache.hadoop.yarn.api.protocolrecords.GetClusterNodesRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetClusterNodesResponse;
import org.apache.hadoop.yarn.api.protocolrecords.GetContainerReportRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetContainerReportResponse;
import org.apache.hadoop.yarn.api.protocolrecords.GetContainersRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetContainersResponse;
import org.apache.hadoop.yarn.api.protocolrecords.GetNewApplicationRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetNewApplicationResponse;
import org.apache.hadoop.yarn.api.protocolrecords.GetQueueInfoRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetQueueInfoResponse;
import org.apache.hadoop.yarn.api.protocolrecords.KillApplicationRequest;
import org.apache.hadoop.yarn.api.protocolrecords.KillApplicationResponse;
import org.apache.hadoop.yarn.api.protocolrecords.MoveApplicationAcrossQueuesRequest;
import org.apache.hadoop.yarn.api.protocolrecords.MoveApplicationAcrossQueuesResponse;
import org.apache.hadoop.yarn.api.protocolrecords.SubmitApplicationRequest;
import org.apache.hadoop.yarn.api.protocolrecords.SubmitApplicationResponse;
import org.apache.hadoop.yarn.api.protocolrecords.UpdateApplicationPriorityRequest;
import org.apache.hadoop.yarn.api.protocolrecords.UpdateApplicationPriorityResponse;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.NodeState;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.QueueInfo;
import org.apache.hadoop.yarn.api.records.YarnClusterMetrics;
import org.apache.hadoop.yarn.exceptions.ApplicationAttemptNotFoundException;
import org.apache.hadoop.yarn.exceptions.ApplicationNotFoundException;
import org.apache.hadoop.yarn.exceptions.ContainerNotFoundException;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.security.client.RMDelegationTokenIdentifier;
import org.apache.hadoop.yarn.util.Records;
import org.apache.hadoop.yarn.util.resource.ResourceUtils;
import org.jspecify.annotations.Nullable;

/**
 * Handles the calls of YARN's client protocol that Weft supports. {@link Endpoint} finds each
 * method by its name.
 */
public final class ClientService {
  private static final Set<String> CHANGES =
      Set.of(
          "submitApplication",
          "forceKillApplication",
          "moveApplicationAcrossQueues",
          "updateApplicationPriority");

  private final Gateway.Host host;
  private final YarnCluster cluster;

  public ClientService(Gateway.Host host, YarnCluster cluster) {
    this.host = host;
    this.cluster = cluster;
  }

  public GetNewApplicationResponse getNewApplication(GetNewApplicationRequest request)
      throws IOException {
    caller();
    return GetNewApplicationResponse.newInstance(
        cluster.newId(), null, YarnRecords.of(cluster.largestContainer()));
  }

  public SubmitApplicationResponse submitApplication(SubmitApplicationRequest request)
      throws IOException {
    cluster.submit(caller(), request.getApplicationSubmissionContext());
    return SubmitApplicationResponse.newInstance();
  }

  public GetApplicationReportResponse getApplicationReport(GetApplicationReportRequest request)
      throws IOException, YarnException {
    return GetApplicationReportResponse.newInstance(Reports.of(app(request.getApplicationId())));
  }

  public GetApplicationsResponse getApplications(GetApplicationsRequest request)
      throws IOException {
    Caller caller = caller();
    AppFilter filter =
        new AppFilter(
            requireNonNullElse(request.getApplicationStates(), Set.of()),
            request.getApplicationTypes(),
            request.getApplicationTags(),
            request.getUsers(),
            request.getQueues(),
            request.getName(),
            within(request.getStartRange()),
            within(request.getFinishRange()));
    return GetApplicationsResponse.newInstance(
        cluster.apps().stream()
            .filter(filter)
            .filter(
                app ->
                    request.getScope() != ApplicationsRequestScope.OWN
                        || app.report().user().equals(caller.user()))
            .limit(request.getLimit())
            .map(Reports::of)
            .toList());
  }

  public KillApplicationResponse forceKillApplication(KillApplicationRequest request)
      throws IOException, YarnException {
    cluster.kill(caller(), app(request.getApplicationId()));
    return KillApplicationResponse.newInstance(true);
  }

  public MoveApplicationAcrossQueuesResponse moveApplicationAcrossQueues(
      MoveApplicationAcrossQueuesRequest request) throws IOException, YarnException {
    cluster.move(caller(), app(request.getApplicationId()), request.getTargetQueue());
    return Records.newRecord(MoveApplicationAcrossQueuesResponse.class);
  }

  public UpdateApplicationPriorityResponse updateApplicationPriority(
      UpdateApplicationPriorityRequest request) throws IOException, YarnException {
    return UpdateApplicationPriorityResponse.newInstance(
        Priority.newInstance(
            cluster.prioritize(
                caller(),
                app(request.getApplicationId()),
                request.getApplicationPriority().getPriority())));
  }

  public GetApplicationAttemptsResponse getApplicationAttempts(
      GetApplicationAttemptsRequest request) throws IOException, YarnException {
    YarnApp app = app(request.getApplicationId());
    return GetApplicationAttemptsResponse.newInstance(
        cluster.containers(caller(), app).stream()
            .map(YarnCluster.ContainerOnNode::container)
            .filter(Asks::isMaster)
            .map(master -> Reports.of(app, master))
            .toList());
  }

  public GetApplicationAttemptReportResponse getApplicationAttemptReport(
      GetApplicationAttemptReportRequest request) throws IOException, YarnException {
    ApplicationAttemptId id = request.getApplicationAttemptId();
    return GetApplicationAttemptReportResponse.newInstance(
        getApplicationAttempts(GetApplicationAttemptsRequest.newInstance(id.getApplicationId()))
            .getApplicationAttemptList()
            .stream()
            .filter(attempt -> attempt.getApplicationAttemptId().equals(id))
            .findFirst()
            .orElseThrow(() -> new ApplicationAttemptNotFoundException(id + " has no container")));
  }

  public GetContainersResponse getContainers(GetContainersRequest request)
      throws IOException, YarnException {
    ApplicationAttemptId id = request.getApplicationAttemptId();
    YarnApp app = app(id.getApplicationId());
    return GetContainersResponse.newInstance(
        cluster.containers(caller(), app).stream()
            .filter(each -> Asks.attemptOf(each.container()) == id.getAttemptId())
            .map(each -> Reports.of(app, each))
            .toList());
  }

  public GetContainerReportResponse getContainerReport(GetContainerReportRequest request)
      throws IOException, YarnException {
    ContainerId id = request.getContainerId();
    return GetContainerReportResponse.newInstance(
        getContainers(GetContainersRequest.newInstance(id.getApplicationAttemptId()))
            .getContainerList()
            .stream()
            .filter(each -> each.getContainerId().equals(id))
            .findFirst()
            .orElseThrow(() -> new ContainerNotFoundException("there is no " + id)));
  }

  public GetClusterMetricsResponse getClusterMetrics(GetClusterMetricsRequest request)
      throws IOException {
    caller();
    Map<NodeState, Integer> nodes =
        cluster.nodes().stream().collect(toMap(YarnNode::state, node -> 1, Integer::sum));
    YarnClusterMetrics metrics =
        YarnClusterMetrics.newInstance(nodes.getOrDefault(NodeState.RUNNING, 0));
    metrics.setNumActiveNodeManagers(nodes.getOrDefault(NodeState.RUNNING, 0));
    metrics.setNumUnhealthyNodeManagers(nodes.getOrDefault(NodeState.UNHEALTHY, 0));
    metrics.setNumLostNodeManagers(nodes.getOrDefault(NodeState.LOST, 0));
    metrics.setNumDecommissionedNodeManagers(nodes.getOrDefault(NodeState.DECOMMISSIONED, 0));
    return GetClusterMetricsResponse.newInstance(metrics);
  }

  public GetClusterNodesResponse getClusterNodes(GetClusterNodesRequest request)
      throws IOException {
    caller();
    Set<NodeState> states = requireNonNullElse(request.getNodeStates(), Set.of());
    return GetClusterNodesResponse.newInstance(
        cluster.nodes().stream()
            .filter(node -> states.isEmpty() || states.contains(node.state()))
            .map(YarnNode::toRecord)
            .toList());
  }

  /** As in YARN, an unknown queue gets an empty answer. */
  public GetQueueInfoResponse getQueueInfo(GetQueueInfoRequest request) throws IOException {
    caller();
    GetQueueInfoResponse response = Records.newRecord(GetQueueInfoResponse.class);
    cluster
        .queue(request.getQueueName())
        .ifPresent(
            queue -> {
              QueueInfo info =
                  Reports.of(
                      new QueueShares(
                          queue, cluster.queues(), YarnCluster.capacityOf(cluster.nodes())),
                      cluster.scheduler());
              info.setApplications(
                  !request.getIncludeApplications()
                      ? List.of()
                      : cluster.apps().stream()
                          .filter(app -> !app.isOver() && app.report().queue().equals(queue.name()))
                          .map(Reports::of)
                          .toList());
              response.setQueueInfo(info);
            });
    return response;
  }

  public GetAllResourceTypeInfoResponse getResourceTypeInfo(GetAllResourceTypeInfoRequest request)
      throws IOException {
    caller();
    GetAllResourceTypeInfoResponse response = GetAllResourceTypeInfoResponse.newInstance();
    response.setResourceTypeInfo(ResourceUtils.getResourcesTypeInfo());
    return response;
  }

  /** Adds each change and each refusal to the audit log, except a standby's "try another". */
  public Endpoint.CallListener auditor() {
    return (call, failure) -> {
      if (failure == null ? CHANGES.contains(call) : !(failure instanceof StandbyException)) {
        Optional<Token> token =
            Optional.ofNullable(Server.getRemoteUser()).stream()
                .flatMap(user -> user.getTokenIdentifiers().stream())
                .findFirst()
                .map(id -> TokenSigners.tokenIn((RMDelegationTokenIdentifier) id));
        host.service()
            .tenants()
            .audit(
                new AuditReport(
                    AuditReport.VERSION,
                    System.currentTimeMillis(),
                    host.settings().id(),
                    token
                        .map(each -> each.caller().user())
                        .orElseGet(() -> Server.getRemoteUser().getShortUserName()),
                    token.map(Token::id).orElse(null),
                    Server.getRemoteAddress(),
                    "YARN " + call,
                    failure == null ? 200 : 400,
                    failure == null ? "" : StringUtils.abbreviate(failure.getMessage(), 300)));
      }
    };
  }

  /** Why a token has ended, if it has. A connection with such a token must not count as proved. */
  public Optional<String> whyEnded(RMDelegationTokenIdentifier identifier) {
    return host.service()
        .tenants()
        .whyEnded(TokenSigners.tokenIn(identifier))
        .map(Refusal::getMessage);
  }

  private YarnApp app(ApplicationId id) throws IOException, ApplicationNotFoundException {
    caller();
    try {
      return cluster.app(id);
    } catch (Refusal refusal) {
      if (refusal.kind() == Refusal.Kind.NOT_FOUND) {
        throw new ApplicationNotFoundException(
            "Application with id '" + id + "' doesn't exist in RM.");
      }
      throw refusal;
    }
  }

  /** Says who calls. A caller can lack a token only if the setting {@code trustUserNames} is on. */
  private Caller caller() throws IOException {
    Token token =
        TokenSigner.ofCaller(RMDelegationTokenIdentifier.class)
            .map(TokenSigners::tokenIn)
            .orElse(null);
    if (token == null) {
      return new Caller(
          UserGroupInformation.getCurrentUser().getShortUserName(), List.of(), Caller.Role.USER);
    }
    Optional<Refusal> end = host.service().tenants().whyEnded(token);
    if (end.isPresent()) {
      throw end.get();
    }
    return token.caller();
  }

  private static LongPredicate within(@Nullable Range<Long> range) {
    return millis -> range == null || range.contains(millis);
  }
}
