package io.weft.yarn.cluster;

import io.weft.protocol.report.NodeReport;
import io.weft.yarn.master.Asks;
import io.weft.yarn.shared.Payload;
import java.net.URI;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.NodeState;

/** A node that has the YARN service. */
public record YarnNode(NodeId id, NodeReport report) {
  public NodeState state() {
    return switch (report.state()) {
      case HEALTHY, RECONNECTING -> NodeState.RUNNING;
      case UNHEALTHY, SET_ASIDE -> NodeState.UNHEALTHY;
      case DRAINING -> NodeState.DECOMMISSIONING;
      case DRAINED -> NodeState.DECOMMISSIONED;
      case LOST -> NodeState.LOST;
    };
  }

  public String rack() {
    return Asks.rackOf(report.rack());
  }

  public String httpAddress() {
    return URI.create(report.url()).getAuthority();
  }

  public Set<String> labels() {
    return report.labels().stream()
        .filter(label -> !label.equals(Payload.SERVICE))
        .collect(Collectors.toCollection(TreeSet::new));
  }

  public org.apache.hadoop.yarn.api.records.NodeReport toRecord() {
    var record =
        org.apache.hadoop.yarn.api.records.NodeReport.newInstance(
            id,
            state(),
            httpAddress(),
            rack(),
            YarnRecords.of(report.allocated()),
            YarnRecords.of(report.capacity()),
            report.containers(),
            report.reason(),
            System.currentTimeMillis());
    record.setNodeLabels(labels());
    return record;
  }
}
