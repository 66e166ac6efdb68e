/**
 * The HTTP API and the pages. Begin with {@link io.weft.web.ApiVerticle}, which lists every route
 * and says how to add one. This module is a client of {@link
 * io.weft.rm.service.ResourceManagerService}, and reaches the cluster in no other way.
 */
@NullMarked
package io.weft.web;

import org.jspecify.annotations.NullMarked;
