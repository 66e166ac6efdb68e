/**
 * YARN's REST API, under {@code /ws/v1/cluster}. Weft's HTTP API checks the token and passes the
 * request to {@link io.weft.yarn.rest.RestApi}. The other classes read and write YARN's JSON.
 */
@NullMarked
package io.weft.yarn.rest;

import org.jspecify.annotations.NullMarked;
