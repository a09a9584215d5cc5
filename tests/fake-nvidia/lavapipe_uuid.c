// Prints lavapipe's device UUID as a list of C numbers. The fake GPU takes it as its own, so that the
// two pass for one device. It is all zeros where there is no lavapipe, or one too old to have a UUID.

#include <stdio.h>
#include <string.h>

#include <vulkan/vulkan.h>

#define MAX_DEVICES 32

static void find_uuid(uint8_t *uuid) {
    VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_1};
    VkInstanceCreateInfo request = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
    VkInstance instance;
    if (vkCreateInstance(&request, NULL, &instance) != VK_SUCCESS) return;

    VkPhysicalDevice devices[MAX_DEVICES];
    uint32_t count = MAX_DEVICES;
    if (vkEnumeratePhysicalDevices(instance, &count, devices) < 0) count = 0;
    for (uint32_t index = 0; index < count; index++) {
        VkPhysicalDeviceIDProperties id = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES};
        VkPhysicalDeviceProperties2 device = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &id};
        vkGetPhysicalDeviceProperties2(devices[index], &device);
        if (device.properties.vendorID == VK_VENDOR_ID_MESA && device.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU) {
            memcpy(uuid, id.deviceUUID, VK_UUID_SIZE);
        }
    }
    vkDestroyInstance(instance, NULL);
}

int main(void) {
    uint8_t uuid[VK_UUID_SIZE] = {0};
    find_uuid(uuid);
    for (unsigned index = 0; index < VK_UUID_SIZE; index++) printf("%u,", uuid[index]);
    return 0;
}
