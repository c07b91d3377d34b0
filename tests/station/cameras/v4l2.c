/* Preloaded, it makes any file answer as a USB camera does, so that the real OpenCV can drive it.
 * CAMERA_MODES lists "CODE WIDTH HEIGHT RATE" for each mode. Frames alternate between the files
 * CODE-WIDTH-0 and CODE-WIDTH-1 of the working folder, and the first comes after CAMERA_START_S. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/videodev2.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BUFFER_BYTES = 1 << 23 };
struct mode { char code[8]; int width, height, rate; };
static struct mode now;
static unsigned sent;

/* As uvcvideo: the nearest size of that format, or of the first format if it is not offered. */
static void choose(unsigned code, int width, int height) {
    const char *list = getenv("CAMERA_MODES");
    char wanted[5] = {0};
    memcpy(wanted, &code, 4);
    if (!code || !strstr(list, wanted)) memcpy(wanted, list, 4);
    struct mode each;
    for (int used, best = 1 << 30;
         sscanf(list, "%4s %d %d %d%n", each.code, &each.width, &each.height, &each.rate, &used) == 4; list += used) {
        int apart = abs(each.width - width) + abs(each.height - height);
        if (!strcmp(each.code, wanted) && apart < best) best = apart, now = each;
    }
}

static int fill(int device, struct v4l2_buffer *buffer) {
    static char name[32], picture[BUFFER_BYTES];
    usleep(sent ? 1000000 / now.rate : 1000000 * atoi(getenv("CAMERA_START_S")));
    sprintf(name, "%s-%d-%d", now.code, now.width, ++sent % 2);
    FILE *file = fopen(name, "rb");
    buffer->index = sent % 4, buffer->length = BUFFER_BYTES;
    buffer->bytesused = fread(picture, 1, BUFFER_BYTES, file);
    fclose(file);
    return pwrite(device, picture, buffer->bytesused, buffer->index * BUFFER_BYTES) < 0 ? -1 : 0;
}

int ioctl(int device, unsigned long request, ...) {
    va_list rest;
    va_start(rest, request);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    if (_IOC_TYPE(request) != 'V')
        return ((int (*)(int, unsigned long, void *))dlsym(RTLD_NEXT, "ioctl"))(device, request, argument);
    struct v4l2_pix_format *format = &((struct v4l2_format *)argument)->fmt.pix;
    struct v4l2_buffer *buffer = argument;
    if (!now.width) choose(0, 640, 480);
    switch ((unsigned)request) {
    case VIDIOC_QUERYCAP:
        ((struct v4l2_capability *)argument)->capabilities = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING;
        return 0;
    case VIDIOC_S_FMT:
        choose(format->pixelformat, format->width, format->height);
        /* fall through */
    case VIDIOC_G_FMT:
        memcpy(&format->pixelformat, now.code, 4);
        format->width = now.width, format->height = now.height;
        format->bytesperline = 2 * now.width, format->sizeimage = 2 * now.width * now.height;
        return 0;
    case VIDIOC_S_PARM:
    case VIDIOC_G_PARM:
        ((struct v4l2_streamparm *)argument)->parm.capture.timeperframe = (struct v4l2_fract){1, now.rate};
        return 0;
    case VIDIOC_REQBUFS:
        return ftruncate(device, 4 * BUFFER_BYTES);
    case VIDIOC_QUERYBUF:
        buffer->length = BUFFER_BYTES, buffer->m.offset = buffer->index * BUFFER_BYTES;
        return 0;
    case VIDIOC_DQBUF:
        return fill(device, buffer);
    case VIDIOC_QBUF:
    case VIDIOC_STREAMON:
    case VIDIOC_STREAMOFF:
        return 0;
    }
    errno = EINVAL;
    return -1;
}
