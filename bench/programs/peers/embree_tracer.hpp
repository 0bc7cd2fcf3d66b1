// Embree's calls that cast rays.
#pragma once

#include "programs/peers/embree_scene.hpp"

#include <type_traits>

namespace peers {

// Hides the differences between the packet widths, and between Embree 3 and 4.
class Tracer {
  public:
    // The coherent flag tells Embree that the rays of a packet take much the same way.
    Tracer(RTCScene scene, bool coherent) : scene_(scene) {
#if KB_EMBREE_MAJOR >= 4
        rtcInitIntersectArguments(&intersect_);
        rtcInitOccludedArguments(&occlude_);
        if (coherent)
            intersect_.flags = occlude_.flags = RTC_RAY_QUERY_FLAG_COHERENT;
#else
        rtcInitIntersectContext(&intersect_);
        rtcInitIntersectContext(&occlude_);
        if (coherent)
            intersect_.flags = occlude_.flags = RTC_INTERSECT_CONTEXT_FLAG_COHERENT;
#endif
    }

// NOLINTBEGIN(bugprone-macro-parentheses): a type cannot have them
#if KB_EMBREE_MAJOR >= 4
#define RAYS(type, settings) scene_, static_cast<std::add_pointer_t<type>>(rays), &(settings)
#else
#define RAYS(type, settings) scene_, &(settings), static_cast<std::add_pointer_t<type>>(rays)
#endif
    // NOLINTEND(bugprone-macro-parentheses)

    void intersect(int width, const int *valid, void *rays) {
        if (width == 1)
            rtcIntersect1(RAYS(RTCRayHit, intersect_));
        else if (width == 4)
            rtcIntersect4(valid, RAYS(RTCRayHit4, intersect_));
        else if (width == 8)
            rtcIntersect8(valid, RAYS(RTCRayHit8, intersect_));
        else
            rtcIntersect16(valid, RAYS(RTCRayHit16, intersect_));
    }

    void occlude(int width, const int *valid, void *rays) {
        if (width == 1)
            rtcOccluded1(RAYS(RTCRay, occlude_));
        else if (width == 4)
            rtcOccluded4(valid, RAYS(RTCRay4, occlude_));
        else if (width == 8)
            rtcOccluded8(valid, RAYS(RTCRay8, occlude_));
        else
            rtcOccluded16(valid, RAYS(RTCRay16, occlude_));
    }

#undef RAYS

  private:
    RTCScene scene_;
#if KB_EMBREE_MAJOR >= 4
    RTCIntersectArguments intersect_;
    RTCOccludedArguments occlude_;
#else
    RTCIntersectContext intersect_, occlude_;
#endif
};

} // namespace peers
